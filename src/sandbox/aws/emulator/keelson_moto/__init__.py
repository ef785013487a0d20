"""moto 5.1.22, extended with the AWS behaviour that it lacks and Keelson's clusters need.

Each patch documents the behaviour that it models. The patches use moto's internals, so moto's version is pinned.
"""
