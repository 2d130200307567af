"""The error for mistakes that a person can put right."""


class UserError(Exception):
    """Its message is shown as it is, so it names the cause and what to do."""
