"""The Gibbs sampler that all five models configure."""
