<?xml version="1.0" encoding="utf-8"?>
<orders>
  <order id="007">
    <shop>Café Nord</shop>
    <day>2024-03-04</day>
    <line><item>nuts, salted</item><count>3</count><price>4.50</price></line>
    <line><item>figs</item><count>1200</count><price>0.75</price></line>
  </order>
  <order id="042">
    <shop>Corner &amp; Co</shop>
    <day>2024-11-28</day>
    <line><item>roaster</item><count>1</count><price>1234.50</price></line>
  </order>
</orders>
