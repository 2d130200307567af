# `make test ARGS="-k cart"` is short for `python3 make.py test -k cart`.
PYTHON ?= python3

.PHONY: run test test-quick lint pin
run test test-quick lint pin:
	$(PYTHON) make.py $@ $(ARGS)
