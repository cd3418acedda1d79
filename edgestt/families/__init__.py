"""One loader to each family of models. All load into `families.model.Model`."""
