from datalint.detectors.sampling import fetch as _fetch, sample as _sample  # noqa
