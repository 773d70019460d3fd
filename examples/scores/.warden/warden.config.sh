# Word overlap stands in for a model, so that the example needs no key.
WARDEN_NLI_MODEL=lexical
