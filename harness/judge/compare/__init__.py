"""Are two values equal?"""
