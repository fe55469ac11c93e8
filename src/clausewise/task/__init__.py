"""What a model is asked: its questions and their classes, and the rows that it learns them from."""

from clausewise.task.question import Question
from clausewise.task.task import Labels, Linear, Task

__all__ = ["Labels", "Linear", "Question", "Task"]
