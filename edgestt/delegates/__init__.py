"""Delegates run a model's layers. Each is a module with `start(model, options)`, listed in NAMES."""

import importlib

from edgestt.delegates.base import Delegate, DelegateOptions
from edgestt.errors import DelegateError
from edgestt.families.model import Model

NAMES = ("tflite", "native", "opencl")


def start_delegate(name: str, model: Model, options: DelegateOptions) -> Delegate:
    if not model.layers and name != "tflite":
        raise DelegateError("this model's layout is not one we know, so only tflite can run it")
    delegate: Delegate = importlib.import_module(f"{__name__}.{name}").start(model, options)
    return delegate
