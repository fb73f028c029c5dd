"""The node's end of the `sessions` speed-up.

These files import nothing of respray's, since Ansible's modules run in the agent's process and
would find it among the loaded modules.
"""
