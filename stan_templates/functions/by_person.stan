/** Add up terms that are sorted by person. Person i has those after edges[i], up to edges[i + 1]. */
vector sum_by_person(vector terms, data array[] int edges) {
  array[size(edges) - 1] real totals;
  for (i in 1:(size(edges) - 1)) totals[i] = sum(terms[(edges[i] + 1):edges[i + 1]]);
  return to_vector(totals);
}
