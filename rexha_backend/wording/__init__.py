"""From a `Plan` to an `Explanation`, without a model."""
