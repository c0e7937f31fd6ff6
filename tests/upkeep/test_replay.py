import json

from tests.support.cluster import eventually
from tests.support.reference import link


def test_mended_letters_are_sent_once_and_leave_the_list(new_cluster, tmp_path):
    cluster = new_cluster("--partitions", 1)
    cluster.start_workers(stream=1)
    visit, version = {"type": "visit", "page": "a"}, {"type": "page", "page": "p", "lnks": ["old"]}
    cluster.produce(
        [{**link("a", "b"), "wieght": 2}, [link("c", "d"), visit], version, b'{"type":"page","page":"\xff"}']
    )
    eventually(lambda: cluster.status()["dead_letters"] == 4)
    cluster.post([{"type": "page", "page": "p", "links": ["new"]}])

    def listed():
        return json.loads(cluster.run("dead-letters", "--json").stdout)

    letters = listed()
    letters[1]["value"] = {**visit, "visitor": "v"}
    letters[2]["value"] = letters[2]["value"].replace("lnks", "links")
    (file := tmp_path / "letters.json").write_text(json.dumps(letters, indent=2))
    partly = cluster.run("dead-letters", "--replay", file, check=False)
    assert partly.returncode == 2
    assert "Sent 2 of 4" in partly.stderr and "letter 1 (offset 0)" in partly.stderr and "not UTF-8" in partly.stderr
    assert [letter["offset"] for letter in listed()] == [0, 3]

    letters[0]["value"], letters[3]["value"] = link("a", "b"), {"type": "page", "page": "é"}
    lines = "\n".join(map(json.dumps, letters))
    assert "2 had been sent before" in cluster.run("dead-letters", "--replay", "-", input=lines).stderr
    assert cluster.settle()["dead_letters"] == 0
    assert cluster.export()[0].keys() == {"a", "b", "c", "d", "p", "new", "é"}
    assert [item["count"] for item in cluster.get("/v1/trending", by="visits")["items"]] == [1]
