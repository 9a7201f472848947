// Preloaded into a process, this sets its clock off by SKEW_MS.
const skew = Number(process.env.SKEW_MS);
const TrueDate = Date;

globalThis.Date = class extends TrueDate {
  constructor(...given) {
    super(...(given.length > 0 ? given : [TrueDate.now() + skew]));
  }

  static now() {
    return TrueDate.now() + skew;
  }
};
