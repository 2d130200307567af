"""Hosted mode: many visitors on one server, each kept to what the host offers."""
