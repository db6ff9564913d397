"""A call that our signal may meet moves what it would have moved, and ends when it would have."""
import pytest

from sampling import in_every_mode, scenario

pytestmark = pytest.mark.hazard


@in_every_mode
@pytest.mark.parametrize("name", [
    "local_socket_shut_by_its_reader", "local_socket_shut_by_its_writer",
    "connection_shut_by_its_writer", "local_socket_and_a_restarting_handler",
    "terminal_and_a_restarting_handler"])
def test_the_rest_of_a_write_ends_as_the_whole_would_have(mode, name):
    scenario("whole_calls", name, options=mode)


@in_every_mode
@pytest.mark.parametrize("name", ["jump_within_a_handler",
                                  "jump_within_a_handler_on_its_own_stack"])
def test_a_jump_that_stays_in_a_handler_leaves_the_call_guarded(mode, name):
    scenario("whole_calls", name, options=mode)


@in_every_mode
def test_writes_to_a_terminal_are_not_mixed(mode):
    scenario("whole_calls", "threads_share_a_terminal", options=mode)


def test_a_signal_that_comes_as_a_call_begins_does_not_end_it():
    scenario("whole_calls", "signal_as_a_read_begins", options=("--timer", "precise", "-F", "10"))


@in_every_mode
def test_sigsuspend_lasts_until_the_program_s_own_sigprof_is_handled(mode):
    scenario("whole_calls", "suspended_until_own_sigprof", options=mode)
