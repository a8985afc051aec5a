"""Human Experiments 1 and 2 of Coopmans et al. (2022), from trial lists to figures."""
