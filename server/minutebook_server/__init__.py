"""The service: routes, input policy, store and command line. Its modules are private."""
