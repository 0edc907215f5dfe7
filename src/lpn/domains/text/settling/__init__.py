"""What is done to a latent's program after search.

A few examples fit many programs, and a search stops at any of them. Settling moves to the
plainest one that the examples and the column allow, and lists the rivals that stay open.
"""
