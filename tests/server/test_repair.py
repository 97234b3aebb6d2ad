from harkback_server.embedded import embedded


def test_check_finds_lost_vectors_and_repairs_them(tmp_path):
    with embedded(tmp_path) as client:
        client.remember("ann", "c", ["I am learning to play the cello.", "My sister Maeve lives in Cork."])
        assert list(client.check().findings) == []
        client.running.service.spaces.active.vectors._index.remove(1, [1])
        for dry_run in (True, False):
            assert [(each.store, each.user_count) for each in client.check(dry_run=dry_run).findings] == [
                ("vectors", 1)
            ]
        assert list(client.check().findings) == []
