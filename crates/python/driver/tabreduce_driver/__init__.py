"""Calls the functions of a Python job for `tabreduce run`, which does everything else.

One process has one role: it describes the job, or it is one map task or one reduce task.
"""
