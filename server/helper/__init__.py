"""A process with the hooks' code already loaded, which a server keeps and hooks hand over to.

Loading is three quarters of a hook's time. The helper holds code and nothing else: it forks for
each hook, and only the fork sees that hook's input, variables and store.
"""
