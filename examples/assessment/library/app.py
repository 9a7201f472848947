import sqlite3
from datetime import date

from flask import Flask, jsonify, request

from fines import fine_for

app = Flask(__name__)
db = sqlite3.connect("library.db", check_same_thread=False)


@app.get("/loans")
def list_loans():
    loans = []
    for id, book_id, member, due in db.execute("select * from loans").fetchall():
        (title,) = db.execute("select title from books where id = ?", [book_id]).fetchone()
        fine = fine_for(date.fromisoformat(due), date.today())
        loans.append({"id": id, "title": title, "member": member, "fine": fine})
    return jsonify(loans)


@app.post("/loans")
def lend():
    loan = request.json
    db.execute("insert into loans values (null, :book_id, :member, :due)", loan)
    db.commit()
    return "", 201


@app.delete("/loans/<int:id>")
def take_back(id):
    db.execute("delete from loans where id = ?", [id])
    db.commit()
    return "", 204
