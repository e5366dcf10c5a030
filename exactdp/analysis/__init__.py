"""What can be learnt from solutions: tables, rules in words, mistakes, sweeps, cross-checks."""
