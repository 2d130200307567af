"""The views and widgets that pages share."""
