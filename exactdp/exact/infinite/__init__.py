"""Play that may go on for ever: end components and policy iteration."""
