from tests.jobs.conftest import own_workspace, runner, without_a_writer

__all__ = ["own_workspace", "runner", "without_a_writer"]
