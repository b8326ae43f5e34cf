<View>
  <Style>
    /* `arcloop reconfigure` writes this tag anew. Put rules of your own in another Style tag. */
    .lsf-htx-richtext{font-size:16px;line-height:2.2}
    .htx-highlight{border-radius:3px;box-shadow:inset 0 0 0 1px #1c64a3}
    .htx-highlight area{display:inline}
    .htx-highlight[class*="htx-highlight-doubt"]{outline:2px dashed #e8590c;outline-offset:1px}
    .htx-highlight:is([data-label$=",Negated"],[data-label*=",Negated,"],[data-label*=":Negated,"]){text-decoration:line-through 2px #c92a2a}
    .htx-highlight:is([data-label$=",Speculated"],[data-label*=",Speculated,"],[data-label*=":Speculated,"]){text-decoration:underline wavy 1.5px #5f3dc4;text-underline-offset:4px}
    .details{display:flex;flex-wrap:wrap;align-items:center;gap:0 24px;min-height:34px}
    .details .attribute{display:none;align-items:center;gap:8px}
    .details .attribute:has(.lsf-choices:not(.lsf-choices_hidden)){display:flex}
    .details :is(h4,.lsf-choices,.taxonomy){margin:0!important;font-size:14px}
    .lsf-labels:has(+.details){margin-bottom:0}
    .lsf-tabs-panel:has(#info-history){height:250px!important;flex:none}
    .lsf-tabs-panel:has(#regions-relations){height:calc(100% - 250px)!important}
    .lsf-detailed-region{display:flex;flex-direction:column}
    .lsf-detailed-region__head{order:-2}
    .lsf-detailed-region__content:has(.lsf-detailed-region__meta-text){order:-1}
    .lsf-tree-node-content-wrapper,.lsf-outliner-item__title{min-width:0}
    .lsf-outliner .lsf-tree-iconEle{display:none!important}
    .lsf-tree__node:not(:hover) .lsf-outliner-item__wrapper{width:auto;min-width:0}
    .lsf-outliner-item__title .lsf-labels-list{flex:none;max-width:96px}
    .lsf-outliner-item__title .lsf-labels-list{font-size:0}
    .lsf-outliner-item__title .lsf-labels-list .lsf-labels-list:not(:first-child){font-size:12px}
  </Style>
  <View style="position:sticky;top:0;z-index:200;background:var(--color-neutral-background)">
    <Labels name="label" toName="text" smartOnly="true" choice="multiple">
      <Label value="MORFOLOGIA_NEOPLASIA" background="#2b8cde" hotkey="1"/>
      <Label value="Negated" attribute="Assertion" background="#868e96" hotkey="n"/>
      <Label value="Speculated" attribute="Assertion" background="#868e96" hotkey="s"/>
    </Labels>
    <View className="details">
      <Taxonomy name="code-search" toName="text" perRegion="true" maxUsages="1" placeholder="Find a code by name" minWidth="340px" dropdownWidth="560">
        <Choice value="8000/1 – Tumor, sin más datos" alias="8000/1"/>
        <Choice value="9590/3 – Linfoma" alias="9590/3"/>
        <Choice value="9650/3 – Enfermedad de Hodgkin" alias="9650/3"/>
      </Taxonomy>
    </View>
  </View>
  <View style="padding:24px 40px 0">
    <Text name="text" value="$text" showLabels="false" granularity="symbol"/>
  </View>
  <TextArea name="code" toName="text" perRegion="true" editable="true" rows="1" maxSubmissions="1" displayMode="region-list" placeholder="code" codeNames="true" system="ICD-O"/>
</View>
