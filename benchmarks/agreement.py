"""How often the tuned path gives the answer that float32 gives.

    python benchmarks/agreement.py DATA --image-size 512 --limit 100

The reference is the shared path in float32, which the check at load holds to 0.1% of the logits of the model's
own generate(). `--plain` runs that generate() for every question instead, which takes some 30 times as long.
"""

from shared_steps import arguments, run_audit


def main() -> None:
    parser = arguments(__doc__, limit=20)
    parser.add_argument("--plain", action="store_true")
    args = parser.parse_args()
    _, tuned = run_audit(args)
    _, exact = run_audit(args, dtype="float32", sharing="none" if args.plain else "auto")
    reference = {(row["image"], row["question"]): row["probability"] for row in exact}
    pairs = [(reference.get((row["image"], row["question"])), row["probability"]) for row in tuned]
    pairs = [(a, b) for a, b in pairs if a is not None]
    clear = [b is not None and (a > 0.5) == (b > 0.5) for a, b in pairs if not 0.45 <= a <= 0.55]
    gaps = [abs(a - b) for a, b in pairs if b is not None]
    print(f"{sum(clear)} of {len(clear)} answers outside 0.45-0.55 agree ({sum(clear) / len(clear):.2%})")
    print(f"probabilities differ by {sum(gaps) / len(gaps):.4f} on average and {max(gaps):.3f} at most")


if __name__ == "__main__":
    main()
