// mustache: the delimiters are set on the library, and the task's file is named by an expression.
// overlap: 2
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import Mustache from 'mustache';

Mustache.tags = ['<%', '%>'];

interface Customer {
  id: number;
  name: string;
  payments: number;
}

const template = '<h1><%name%></h1>\n<%#rows%><%>row%><%/rows%>';
const partials = { row: '<p><%number%>: <%amount%><%#late%> (late)<%/late%> for <%name%></p>\n' };

/**
 * @task
 * @out {file} `statements/${customer.id}.html`
 */
function writeStatement(customer: Customer): void {
  const rows = Array.from({ length: customer.payments }, (_, number) => ({
    number,
    amount: ((number * customer.id) % 997) / 4,
    late: number % 11 === 0,
  }));
  writeFileSync(`statements/${customer.id}.html`, Mustache.render(template, { ...customer, rows }, partials));
}

const customers = Array.from({ length: 30 }, (_, id) => ({
  id,
  name: `Smith & <Sons> ${id}`,
  payments: 10_000 + id,
}));

mkdirSync('statements');
customers.forEach((customer) => writeStatement(customer));
console.log(`${readdirSync('statements').length} statements`);
