"""One loader to each family of models. All load into a type in families/model.py."""
