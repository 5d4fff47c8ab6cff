// A method under a computed name may look at any property.
const NAME = 'total';

class Basket {
  count = 3;
  price = 5;

  [NAME](): number {
    return this.count * this.price;
  }
}

class Blank {
  total(): number {
    return 0;
  }
}

/** @task */
function bill(basket: Basket | Blank, round: number): number {
  return basket.total() + round;
}

for (const basket of [new Basket(), new Blank()]) for (let round = 0; round < 3; round++) console.log(bill(basket, round));
