"""Column numbers are never taken for ids, nor ids for column numbers."""

import pickle

import pandas as pd
import pytest
from scipy import sparse

import itemsim

LOG = pd.DataFrame({"user": [1, 1, 2, 2, 2, 3, 3, 4], "item": [1, 2, 1, 2, 3, 1, 3, 1]})
RENUMBERED = itemsim.read_log(LOG).to_scipy()
TEST = sparse.csr_array([[0, 0, 1], [0, 0, 0], [0, 1, 0], [0, 1, 0]])


@pytest.mark.parametrize("log", [LOG, LOG[LOG.item < 3]], ids=["whole", "ids in range"])
def test_ids_and_other_numbers_are_refused(log):
    with pytest.raises(itemsim.InputError, match="not the matrix's column numbers"):
        itemsim.recommend(RENUMBERED, itemsim.similarity(log))
    numbered = itemsim.similarity(RENUMBERED)
    for neighbors in (numbered, numbered.to_scipy(), pickle.loads(pickle.dumps(numbered))):
        with pytest.raises(itemsim.InputError, match="may not be the log's ids"):
            itemsim.recommend(log, neighbors)


@pytest.mark.filterwarnings("ignore::itemsim.Warning")
def test_ids_that_are_the_numbers_are_taken(saved):
    matrix = sparse.csr_array(([1] * len(LOG), (LOG.user, LOG.item)))
    expected = saved(itemsim.recommend(LOG, users=[1, 4]))
    assert saved(itemsim.recommend(matrix, itemsim.similarity(LOG), users=[1, 4])) == expected
    assert saved(itemsim.recommend(LOG, itemsim.similarity(matrix), users=[1, 4])) == expected
    assert itemsim.recommend(LOG[:2], itemsim.similarity(matrix).to_arrow())[1] == itemsim.recommend(LOG)[1]


@pytest.mark.parametrize("name", ["n.json", "n.csv", "n.parquet"])
def test_stored_neighbors_must_be_in_range(tmp_path, name):
    itemsim.similarity(RENUMBERED).save(tmp_path / name)
    assert itemsim.recommend(RENUMBERED[[3]], tmp_path / name)[0] == itemsim.recommend(RENUMBERED)[3]
    itemsim.similarity(LOG).save(tmp_path / name)
    with pytest.raises(itemsim.InputError, match="not the matrix's column numbers"):
        itemsim.recommend(RENUMBERED, tmp_path / name)


@pytest.mark.parametrize("call", [itemsim.evaluate, itemsim.tune])
@pytest.mark.parametrize("test", [TEST.T, TEST[:, :2], itemsim.read_log(TEST[:3]), LOG], ids=range(4))
def test_train_and_test_must_fit(call, test):
    with pytest.raises(itemsim.InputError, match="`train` is a 4 by 3 matrix, but"):
        call(RENUMBERED, test)


def test_neighbors_must_fit():
    for neighbors in (itemsim.similarity(RENUMBERED.T), itemsim.similarity(RENUMBERED, similar_users=True)):
        with pytest.raises(itemsim.InputError, match="has 3 items, but `neighbors` is for 4"):
            itemsim.evaluate(RENUMBERED, TEST, neighbors)
    with pytest.raises(itemsim.InputError, match="items by items"):
        itemsim.recommend(RENUMBERED, RENUMBERED)


def test_the_parts_of_a_matrix_keep_its_numbers(matrix):
    train, test = itemsim.split(matrix, by="random", test_share=0.02)
    assert itemsim.evaluate(train, itemsim.read_log(test)) == itemsim.evaluate(train, test)
