"""The dependency groups of the images keep up with the code."""

import sys
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.deploy.compose import MEDIA, PROJECT, ROOT

GROUPS = PROJECT["dependency-groups"]
OURS = PROJECT["tool"]["importlinter"]["root_packages"]


def parsed(lines):
    found = (Requirement(line) for line in lines if isinstance(line, str) and line[0] != "#")
    return {canonicalize_name(one.name): one for one in found if not one.marker}


def members(group):
    included = (line["include-group"] for line in GROUPS[group] if isinstance(line, dict))
    return set(parsed(GROUPS[group])).union(*map(members, included))


def test_the_groups_hold_every_dependency_at_a_pinned_version():
    extras = PROJECT["project"]["optional-dependencies"]
    needed = parsed([*PROJECT["project"]["dependencies"], *extras["aws"], *extras["postgres"]])
    pinned = parsed((ROOT / "infra/constraints.txt").read_text().splitlines())
    assert set().union(*map(members, GROUPS)) == set(needed)
    for name, requirement in needed.items():
        assert str(pinned[name].specifier).removeprefix("==") in requirement.specifier


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph(
        *OURS, include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    for module in list(graph.modules):
        if package := module.rpartition(".")[0]:
            graph.add_import(importer=module, imported=package)
    return graph


@pytest.fixture(scope="module")
def providers():
    return {name: set(map(canonicalize_name, by)) for name, by in packages_distributions().items()}


@pytest.mark.parametrize("group", ["gateway", *MEDIA])
def test_a_group_holds_what_its_code_imports(group, imports, providers):
    starts = [f"suchlike_{group}.service", "suchlike.transports.function"]
    if group == "gateway":
        starts = ["suchlike_gateway.functions", "suchlike_gateway.cli.move"]
    reached = set().union(*map(imports.find_upstream_modules, starts))
    foreign = {name.partition(".")[0] for name in reached} - {*OURS, *sys.stdlib_module_names}
    if group == "gateway":  # Only its local workers would open a store.
        foreign -= {"qdrant_client", "qdrant_edge"}
    assert [name for name in foreign if not providers[name] & members(group)] == []
