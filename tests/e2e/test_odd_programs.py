"""Programs that use signals, stacks and the kernel in unusual ways are unharmed, and sampled."""
import pytest

from harness import preloaded, record, run
from sampling import FAST, functions, hazard, in_every_mode, scenario

pytestmark = pytest.mark.hazard


@in_every_mode
@pytest.mark.parametrize("name", ["none_means_the_threads_own", "preemptive_threads",
                                  "own_stack_is_used", "stale_stack_is_untouched"])
def test_handlers_run_on_the_stack_that_they_asked_for(mode, name):
    program = hazard("signal_stacks", "-D_FORTIFY_SOURCE=2")
    run(program, name)
    working = record(program, name, options=mode)[1].through("work")
    assert working and all("main" in functions(stack) for stack in working)


@pytest.mark.parametrize("way_out", ["exit", "exec"])
def test_a_handler_leaves_from_a_small_stack(way_out):
    command = hazard("signal_stacks"), "leave_from_a_small_stack", way_out
    run(*command)
    record(*command, options=FAST)
    preloaded(*command)


@pytest.mark.parametrize("name", ["own_thread_pointer", "counter_turned_off", "timer_never_made",
                                  "wild_pointers", "calls_trapped", "reset_through_libcs_handle"])
def test_it_is_unharmed_and_sampled(name):
    run(hazard("oddities"), name)
    assert scenario("oddities", name).through("count")
    preloaded(hazard("oddities"), name)


def test_signals_are_held_across_fork():
    scenario("oddities", "signals_wait_for_fork")
