"""The part of mrjob's documented interface that a job needs. tabreduce is its only runner."""

__version__ = "0.7.4"
