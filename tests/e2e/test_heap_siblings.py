"""The samples of forked children are independent, as their standard error takes them to be."""
from harness import Profile, sprof
from sampling import hazard


def test_children_that_allocate_alike_add_up_to_the_truth():
    result = sprof("run", "-q", "--heap-interval", "64K", "--", hazard("heap_siblings"), "alike")
    stacks = Profile("--measure", "allocated").through("serve")
    error = sum(stack["standard_error"] ** 2 for stack in stacks) ** 0.5
    assert abs(sum(stack["weight"] for stack in stacks) - int(result.stdout)) <= 5 * error
