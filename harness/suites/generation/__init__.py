"""Makes up inputs that exercise a model. They depend only on the model, the flags and the seed."""
