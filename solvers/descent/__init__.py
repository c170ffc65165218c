"""What gradient descent runs on: update rules, scaling, rates, and the cost's landscapes."""
