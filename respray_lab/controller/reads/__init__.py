"""What a playbook has seen of its tree, and whether another tree would show it the same.

`watch` notes each look in a journal. `reading` turns that into a `Reading`, and later takes the
same looks at another tree. See docs/speed.md.
"""
