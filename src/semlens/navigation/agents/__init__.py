"""The agents. All but the oracle get nothing but observations, which include their own odometry."""
