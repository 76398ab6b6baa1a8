"""The computational test of conditional independence: does X improve a learner's held-out score for Y?"""
