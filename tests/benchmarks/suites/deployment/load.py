import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path

import psutil
import sqlalchemy as sa

from tests.conftest import Toys
from tests.deploy.cluster import Cluster, queried_meanwhile
from tests.support import eventually, settled

TABLE_BYTES = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"


@contextmanager
def cluster_with_files(count):
    with ExitStack() as exits:
        toys = Toys(Path(exits.enter_context(tempfile.TemporaryDirectory())), workers=1)
        for number in range(count):
            toys.write(f"{number}.toy", number)
        yield Cluster(exits, toys)


def cpu_seconds(root):
    """With that of its children, ended or not."""
    family = [root, *root.children(recursive=True)]
    return sum(sum(one.cpu_times()[:4]) for one in family)


def table_bytes(url):
    engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as db:
        db.exec_driver_sql("VACUUM FULL")
        return int(db.exec_driver_sql(TABLE_BYTES).scalar_one())


def overhead(bench):
    """What ingest costs beside extraction

    A test service, whose files are one number each, indexes a folder in two passes as the real
    ones do. Two gateways share PostgreSQL, NATS and a bucket. The catalogue is measured vacuumed;
    real files add their metadata to it.
    """
    count = 200 if bench.quick else 500
    with cluster_with_files(count) as cluster:
        database, children = (
            cluster.toys.environment["SUCHLIKE_DATABASE_URL"],
            psutil.Process().children(),
        )
        roles = {
            "Gateways": [psutil.Process(one.pid) for one in cluster.gateways],
            "PostgreSQL": [one for one in children if one.name() == "postgres"],
            "NATS": [one for one in children if one.name() == "nats-server"],
        }
        empty = table_bytes(database)
        before = {role: sum(map(cpu_seconds, roots)) for role, roots in roles.items()}
        cluster.toys.run("index", cluster.toys.folder, "--library", cluster.gateways[0].library)
        assert settled(cluster.client).objects == {"toy": count}
        row = {"Objects": count} | {
            f"{role}, CPU ms each": 1000 * (sum(map(cpu_seconds, roots)) - before[role]) / count
            for role, roots in roles.items()
        }
        bench.table([row | {"Catalogue bytes each": (table_bytes(database) - empty) // count}])


def faults(bench):
    """Faults under load

    While the same service ingests on two replicas, one of them is killed, NATS is restarted, and
    the gateway that found the files is killed and replaced. The other gateway is searched twice a
    second. Afterwards `suchlike check` must find each object's points exactly once.
    """
    count = 200 if bench.quick else 400
    with cluster_with_files(count) as cluster:
        toys, worker, survivor = cluster.toys, cluster.service("--worker"), cluster.connect(1)
        cluster.client.upload(toys.write("../first.toy", -1))
        settled(cluster.client)
        toys.extracted()

        def after(share):
            eventually(
                lambda: toys.log.exists() and toys.log.read_text().count("\n") > share * count
            )

        with queried_meanwhile(survivor) as answers:
            with toys.started("index", toys.folder, "--library", cluster.gateways[0].library):
                after(0.2)
            worker.kill()
            cluster.service("--worker")
            after(0.8)
            cluster.nats.close()
            time.sleep(2)
            cluster.start_nats()
            after(1.2)
            cluster.gateways[0].kill()
            cluster.replace_gateway()
            status = cluster.finish()
        assert (status.objects, status.failed) == ({"toy": count + 1}, [])
        complete = [moment for moment, is_complete in answers if is_complete]
        row = {
            "Files": count,
            "Extractions done again": toys.extracted().total() - 2 * count,
            "Searches": len(answers),
            "Partial": len(answers) - len(complete),
            "Longest s between complete ones": max(b - a for a, b in pairwise(complete)),
        }
    bench.table([row])
