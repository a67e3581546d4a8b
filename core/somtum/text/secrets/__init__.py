"""Find secrets in text: by their shape, by the name that they are given, and by their place in a command.

Each rule starts from a plain substring and looks a bounded way around it. So the time is linear in the text, and most
text never meets a regular expression.
"""
