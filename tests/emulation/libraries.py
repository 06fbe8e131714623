"""A stand-in for the device half of FAISS."""

from unittest.mock import create_autospec

import numpy as np

from tests.emulation.arrays import array_at
from tests.emulation.fake_cupy import STREAM


def give_faiss_a_gpu(faiss, monkeypatch):
    """Run ``bfKnn`` on the host, from a real ``GpuDistanceParams``, failing where it would abort.

    Returns the list to which it adds the address of each block that it searches.
    """
    addresses = []

    def bf_knn(resources, params):
        assert set(vars(params)) == {"this"}, "FAISS ignores misspelled fields"
        device, stream = resources.setDefaultStream.call_args.args
        assert (device, int(stream)) == (params.device, STREAM.ptr)
        assert 0 < params.k <= min(2048, params.numVectors)
        assert params.metric == faiss.METRIC_L2
        assert params.vectorType == params.queryType == faiss.DistanceDataType_F32
        assert params.outIndicesType == faiss.IndicesDataType_I64
        assert (params.vectorsRowMajor, params.queriesRowMajor) == (True, True)

        block = array_at(int(params.vectors), np.float32, params.numVectors, params.dims)
        queries = array_at(int(params.queries), np.float32, params.numQueries, params.dims)
        shape = (params.numQueries, params.k)
        squared, found = faiss.knn(queries, block, params.k)
        assert found.min() >= 0
        array_at(int(params.outDistances), np.float32, *shape)[:] = squared
        array_at(int(params.outIndices), np.int64, *shape)[:] = found
        addresses.append(int(params.vectors))

    monkeypatch.setattr(faiss, "bfKnn", bf_knn)
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: 2)
    monkeypatch.setattr(faiss, "StandardGpuResources", create_autospec(faiss.StandardGpuResources))
    return addresses
