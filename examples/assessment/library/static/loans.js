const response = await fetch('/loans');
for (const loan of await response.json()) {
  const row = document.createElement('div');
  row.textContent = `${loan.title}, lent to ${loan.member}`;
  row.onclick = () => fetch(`/loans/${loan.id}`, { method: 'DELETE' });
  document.body.append(row);
}
