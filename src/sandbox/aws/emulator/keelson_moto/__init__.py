"""moto 5.1.22, with the behaviour of AWS that it lacks and Keelson's clusters need.

Each patch says which behaviour it models. They reach into moto's internals, so its version is pinned.
"""
