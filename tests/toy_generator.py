"""A generator of dark 20 x 20 pictures, as the text of a file whose `load()` builds it."""


def generator_code(latent):
    return f"""
import torch
from torch import nn

def load():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear({latent}, 400), nn.Tanh(), nn.Unflatten(1, (1, 20, 20)))
    model[0].weight.data *= 0.3
    model[0].bias.data -= 0.8
    return model
"""
