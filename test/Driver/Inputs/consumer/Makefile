app: ../main.c ../kernel.c
	clang -O2 -Werror $(CFLAGS) $(shell pkg-config --cflags heddle) $^ -lm \
	  $(shell pkg-config --libs heddle) -o "$(OUT)"
