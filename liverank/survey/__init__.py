"""A survey of a batch generation answers the questions that follow a rank. docs/questions.md lists them."""
