/* What check_ranges.py mutates. I is an integer type and T the elements' type.
 * Functions are parted by blank lines, and each calls only itself. A parameter's
 * name says what it is given: see `arguments` there. */

T sum(T *a, I lo, I hi) {
  if (lo == hi)
    return a[lo];
  I mid = (lo + hi) / 2;
  return sum(a, lo, mid) * sum(a, mid + 1, hi);
}

void merge_sort(T *a, T *b, I lo, I hi) {
  if (lo >= hi)
    return;
  I mid = lo + (hi - lo) / 2;
  merge_sort(a, b, lo, mid);
  merge_sort(a, b, mid + 1, hi);
  I i = lo, j = mid + 1, k = lo;
  while (i <= mid && j <= hi)
    b[k++] = a[i] <= a[j] ? a[i++] : a[j++];
  while (i <= mid)
    b[k++] = a[i++];
  while (j <= hi)
    b[k++] = a[j++];
  for (k = lo; k <= hi; k++)
    a[k] = b[k];
}

void ping_pong(T *a, T *b, I lo, I hi) {
  if (hi - lo <= 1)
    return;
  I mid = (lo + hi) >> 1;
  ping_pong(b, a, lo, mid);
  ping_pong(b, a, mid, hi);
  for (I i = lo, j = mid, k = lo; k < hi; k++)
    if (i < mid && (j >= hi || a[i] <= a[j]))
      b[k] = a[i++];
    else
      b[k] = a[j++];
}

void merge_ends(T *a, T *end, T *b) {
  if (end - a < 2)
    return;
  T *mid = a + (end - a) / 2;
  merge_ends(a, mid, b);
  merge_ends(mid, end, b + (mid - a));
  T *p = a, *q = mid, *r = b;
  while (p < mid && q != end)
    *r++ = *q < *p ? *q++ : *p++;
  while (p < mid)
    *r++ = *p++;
  memcpy(a, b, (r - b) * sizeof(T));
}

void lomuto(T *a, I n) {
  while (n > 1) {
    I k = 0;
    for (I i = 0; i + 1 < n; i++)
      if (a[i] < a[n - 1]) {
        SWAP(a[i], a[k]);
        k++;
      }
    SWAP(a[k], a[n - 1]);
    if (k < n - k - 1) {
      lomuto(a, k);
      a += k + 1;
      n -= k + 1;
    } else {
      lomuto(a + k + 1, n - k - 1);
      n = k;
    }
  }
}

void hoare(T *a, I lo, I hi) {
  if (lo >= hi)
    return;
  T pivot = a[lo + (hi - lo) / 2];
  I i = lo - 1, j = hi + 1;
  for (;;) {
    do
      i++;
    while (a[i] < pivot);
    do
      j--;
    while (a[j] > pivot);
    if (i >= j)
      break;
    SWAP(a[i], a[j]);
  }
  hoare(a, lo, j);
  hoare(a, j + 1, hi);
}

void median_of_three(T *a, I lo, I hi) {
  if (hi - lo < 3)
    return;
  I mid = (lo + hi) / 2;
  if (a[mid] < a[lo])
    SWAP(a[lo], a[mid]);
  if (a[hi] < a[lo])
    SWAP(a[lo], a[hi]);
  if (a[hi] < a[mid])
    SWAP(a[mid], a[hi]);
  SWAP(a[mid], a[hi - 1]);
  T pivot = a[hi - 1];
  I i = lo, j = hi - 1;
  for (;;) {
    while (a[++i] < pivot) {
    }
    while (pivot < a[--j]) {
    }
    if (i >= j)
      break;
    SWAP(a[i], a[j]);
  }
  SWAP(a[i], a[hi - 1]);
  median_of_three(a, lo, i - 1);
  median_of_three(a, i + 1, hi);
}

void pivot_in_place(T *a, T *end) {
  while (end - a > 2) {
    if (end[-1] < a[0])
      SWAP(a[0], end[-1]);
    T *p = a + 1, *q = end;
    for (;;) {
      while (*p < *a)
        p++;
      q--;
      while (*a < *q)
        q--;
      if (p >= q)
        break;
      SWAP(*p, *q);
      p++;
    }
    pivot_in_place(p, end);
    end = p;
  }
}

void records(T *a, I lo, I hi) {
  struct {
    T value, key;
  } *r = (void *)a, t;
  if (lo >= hi)
    return;
  T pivot = r[(lo + hi) / 2].key;
  I i = lo, j = hi;
  while (i <= j) {
    while (r[i].key < pivot)
      i++;
    while (r[j].key > pivot)
      j--;
    if (i <= j) {
      t = r[i], r[i] = r[j], r[j] = t;
      i++;
      j--;
    }
  }
  records(a, lo, j);
  records(a, i, hi);
}

void strided(T *a, T *b, I n, I step) {
  if (n == 1) {
    b[0] = a[0];
    return;
  }
  I half = n / 2;
  strided(a, b, half, 2 * step);
  strided(a + step, b + half, half, 2 * step);
  for (I k = 0; k < half; k++)
    SWAP(b[k], b[k + half]);
}

void blocks(T *a, T *b, I n, I pitch) {
  if (n <= 4) {
    for (I i = 0; i < n; i++)
      for (I j = 0; j < n; j += 2)
        b[j * pitch + i] = a[i * pitch + j] + a[i * pitch + j + 1];
    return;
  }
  I half = n / 2;
  blocks(a, b, half, pitch);
  blocks(a + half, b + half * pitch, half, pitch);
  blocks(a + half * pitch, b + half, half, pitch);
  blocks(a + half * pitch + half, b + half * pitch + half, half, pitch);
}

void heap_sort(T *a, I n) {
  for (I k = n / 2 + n - 1; k > 0; k--) {
    I i = k >= n ? k - n : 0, size = k >= n ? n : k;
    if (k < n)
      SWAP(a[0], a[k]);
    for (I j = 2 * i + 1; j < size; i = j, j = 2 * j + 1) {
      if (j + 1 < size && a[j] < a[j + 1])
        j++;
      if (a[j] <= a[i])
        break;
      SWAP(a[i], a[j]);
    }
  }
}

void search(T *a, T *b, I lo, I hi) {
  while (lo < hi) {
    I mid = lo + (hi - lo) / 2;
    if (a[mid] < b[0])
      lo = mid + 1;
    else
      hi = mid;
  }
  b[1] = lo;
}
