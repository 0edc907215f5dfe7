"""Running a list of checks, and saying which failed."""


def run_checks(checks: object, heading: str) -> None:
    """Calls each public method of `checks`, and raises one AssertionError for all that fail."""
    failures = []
    names = dict.fromkeys(name for each in reversed(type(checks).__mro__) for name in vars(each))
    for name in (name for name in names if not name.startswith("_")):
        try:
            getattr(checks, name)()
        except Exception as error:  # This runs the user's code, which can raise anything.
            kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
            first_line = str(error).strip().partition("\n")[0]
            failures.append((f"- {name.replace('_', ' ')}: {kind}{first_line}", error))
    if failures:
        raise AssertionError("\n".join([heading, *(f for f, _ in failures)])) from failures[0][1]


def expect(holds: object, fault: str) -> None:
    """Unlike `assert`, it also works under python -O."""
    if not holds:
        raise AssertionError(fault)
