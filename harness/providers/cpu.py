"""The CPU provider, which every session has without asking."""

from ort_parity.providers.provider import Provider

PROVIDER = Provider(
    name="cpu",
    platform="cpu",
    options_platform=None,
    takes_option=lambda key: False,
    find_device=lambda: "",
    check_families=("register", "ops", "types", "session", "errors", "lifetime", "environment"),
)
